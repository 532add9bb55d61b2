package rancher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/rancher/norman/clientbase"
	"github.com/rancher/norman/types"

	_ "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher/nodebug" // Acts as it loads.
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

// normanType is a schema that is declared here and not downloaded, so that a read costs one request.
type normanType struct {
	id string
	// collection is the path of the type's list.
	collection string
}

var (
	clusterType    = normanType{"cluster", "/v3/clusters"}
	etcdBackupType = normanType{"etcdBackup", "/v3/etcdbackups"}
	featureType    = normanType{"feature", "/v3/features"}
	nodeType       = normanType{"node", "/v3/nodes"}
	schemaType     = normanType{"schema", "/v3/schemas"}
	settingType    = normanType{"setting", "/v3/settings"}
	tokenType      = normanType{"token", "/v3/tokens"}
)

func (c *Client) readOnlySchema(kind normanType) types.Schema {
	return types.Schema{
		ID:                kind.id,
		Links:             map[string]string{clientbase.COLLECTION: c.URL() + kind.collection},
		CollectionMethods: []string{http.MethodGet},
		ResourceMethods:   []string{http.MethodGet},
	}
}

// errNotSent marks an operation that the library refused, because the schema or the object does not offer it.
var errNotSent = errors.New("the request was not sent")

// norman runs one operation of the library. clientbase.NewAPIClient is avoided: it downloads every schema
// and replaces the transport that it is given.
func (c *Client) norman(
	ctx context.Context, schema types.Schema, check shapeCheck, operation func(*clientbase.APIOperations) error,
) error {
	sender := &normanTransport{ctx: ctx, client: c, check: check}
	err := operation(&clientbase.APIOperations{
		Opts:   &clientbase.ClientOpts{},
		Types:  map[string]types.Schema{schema.ID: schema},
		Client: &http.Client{Transport: sender},
	})
	if failure, ok := errors.AsType[*transport.Error](err); ok {
		return failure
	}
	switch {
	case err == nil:
		return nil
	case sender.sent == nil:
		return fmt.Errorf("%w: %w", errNotSent, err)
	default:
		// The library wraps a decoding error in a copy of the whole body, which can hold credentials.
		return c.transport.BadResponse(sender.sent, rootCause(err))
	}
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// normanTransport gives the library, which takes no context, one operation's context and our transport.
// The library sees only complete, successful responses: it would take any 404 for "not found".
type normanTransport struct {
	ctx    context.Context
	client *Client
	check  shapeCheck
	sent   *http.Request
}

func (n *normanTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	n.sent = request.Clone(n.ctx)
	// The library declares an action's body empty, whatever it sends.
	n.sent.Header.Del("Content-Length")
	body, err := n.client.send(n.sent, n.check)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// byID reads one object.
func byID[T any](ctx context.Context, c *Client, kind normanType, id string) (T, error) {
	var object, zero T
	err := c.norman(ctx, c.readOnlySchema(kind), c.checkResource, func(api *clientbase.APIOperations) error {
		return api.DoByID(kind.id, escapeSegment(id), &object)
	})
	if err != nil {
		return zero, err
	}
	return object, nil
}

// collection is one page of a list, without the filters and sort links of types.Collection, which are not needed.
type collection[T any] struct {
	Type       string            `json:"type"`
	Pagination *types.Pagination `json:"pagination"`
	Data       []T               `json:"data"`
}

// list reads every page of a collection, or only what belongs to one cluster if clusterID is set.
func list[T any](ctx context.Context, c *Client, kind normanType, clusterID string) (all []T, err error) {
	err = eachPage(ctx, c, kind, clusterID, func(page []T, _ bool) error {
		all = append(all, page...)
		return nil
	})
	return all, err
}

func eachPage[T any](
	ctx context.Context, c *Client, kind normanType, clusterID string, visit func(page []T, hasMore bool) error,
) error {
	const clusterFilter = "clusterId"
	schema := c.readOnlySchema(kind)
	options := clientbase.NewListOpts()
	if clusterID != "" {
		options.Filters[clusterFilter] = clusterID
	}
	return transport.EachPage(kind.collection, func(nextURL string) (string, error) {
		var page collection[T]
		err := c.norman(ctx, schema, c.checkCollection, func(api *clientbase.APIOperations) error {
			if nextURL == "" {
				return api.DoList(kind.id, options, &page)
			}
			return api.DoNext(nextURL, &page)
		})
		if err != nil {
			return "", err
		}
		if page.Type != collectionType {
			return "", c.transport.WrongShape(kind.collection)
		}
		hasMore := page.Pagination != nil && page.Pagination.Next != ""
		if err := visit(page.Data, hasMore); err != nil || !hasMore {
			return "", err
		}
		link, err := url.Parse(page.Pagination.Next)
		if err != nil {
			return "", fmt.Errorf("GET %s: the link to the next page is not a URL", kind.collection)
		}
		if link.RawQuery == "" {
			return "", nil
		}
		// Only the link's query is used, so that it cannot lead the token to another server.
		query := link.Query()
		if clusterID != "" {
			query.Set(clusterFilter, clusterID)
		}
		return schema.Links[clientbase.COLLECTION] + "?" + query.Encode(), nil
	})
}

// escapeSegment keeps a name within one segment of a path.
func escapeSegment(name string) string {
	if strings.Trim(name, ".") == "" {
		// No object has such a name, and a server would read it as the parent or as the collection.
		return "%20" + name
	}
	return url.PathEscape(name)
}
