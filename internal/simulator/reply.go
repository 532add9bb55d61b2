package simulator

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

// reply is an answer that has not been sent yet.
type reply struct {
	status int
	header http.Header
	body   []byte
	delay  time.Duration
	// broken, if set, ends the connection instead.
	broken error
	// cut ends the connection halfway through the body.
	cut bool
	// watch, if set, streams the body. So does relayed, which is another reply's.
	watch   *watch
	relayed io.ReadCloser
}

var (
	errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	errReset   = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
)

func typedReply(status int, contentType string, body []byte) *reply {
	return &reply{status: status, header: http.Header{"Content-Type": {contentType}}, body: body}
}

func rawReply(status int, body []byte) *reply { return typedReply(status, "application/json", body) }
func jsonReply(status int, value any) *reply  { return rawReply(status, encode(value)) }

func textReply(status int, text string) *reply {
	return typedReply(status, "text/plain; charset=utf-8", []byte(text))
}

func pageNotFound() *reply { return textReply(http.StatusNotFound, "404 page not found\n") }

func ingressPage(status int) *reply {
	title := strconv.Itoa(status) + " " + http.StatusText(status)
	return typedReply(status, "text/html", fmt.Appendf(nil,
		"<html>\r\n<head><title>%s</title></head>\r\n<body>\r\n<center><h1>%[1]s</h1></center>\r\n"+
			"<hr><center>nginx</center>\r\n</body>\r\n</html>\r\n", title))
}

func (r *reply) delayed(by time.Duration) *reply {
	r.delay += by
	return r
}

// withArray adds a field of encoded items to an encoded object.
func withArray(envelope Object, field string, items [][]byte) []byte {
	body := encode(envelope)
	size := 0
	for _, item := range items {
		size += len(item) + 1
	}
	body = append(make([]byte, 0, len(body)+len(field)+size+8), body[:len(body)-1]...)
	body = append(body, `,"`+field+`":[`...)
	for i, item := range items {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, item...)
	}
	return append(body, "]}"...)
}

// apiError is a refusal, which each of Rancher's APIs formats differently.
type apiError struct {
	status  int
	reason  string
	message string
}

func (e *apiError) Error() string { return e.message }

func badRequest(message string) *apiError {
	return &apiError{http.StatusBadRequest, "BadRequest", message}
}

func notFound(r *resource, name string) *apiError {
	return &apiError{http.StatusNotFound, "NotFound", fmt.Sprintf("%s %q not found", r, name)}
}

func noSuchResource() *apiError {
	return &apiError{http.StatusNotFound, "NotFound", "the server could not find the requested resource"}
}

func conflict(object string) *apiError {
	return &apiError{http.StatusConflict, "Conflict", "Operation cannot be fulfilled on " + object +
		": the object has been modified; please apply your changes to the latest version and try again"}
}

func methodNotAllowed(method string) *apiError {
	return &apiError{http.StatusMethodNotAllowed, "MethodNotAllowed", "Method " + method + " not supported"}
}

func (e *apiError) kubernetes() *reply {
	return jsonReply(e.status, Object{
		"kind": "Status", "apiVersion": "v1", "metadata": Object{}, "status": "Failure",
		"message": e.message, "reason": e.reason, "details": Object{}, "code": e.status,
	})
}

func (e *apiError) norman() *reply {
	return jsonReply(e.status, Object{
		"baseType": "error", "type": "error", "code": e.reason, "message": e.message, "status": e.status,
	})
}

func (e *apiError) steve() *reply {
	return jsonReply(e.status, Object{
		"type": "error", "links": Object{}, "code": e.reason, "message": e.message, "status": e.status,
	})
}

// proxy is the shape of the cluster router's errors: capitalised JSON, sent as text.
func (e *apiError) proxy() *reply {
	return textReply(e.status, string(encode(Object{
		"Code": Object{"Code": e.reason, "Status": e.status}, "Message": e.message, "Cause": nil, "FieldName": "",
	})))
}
