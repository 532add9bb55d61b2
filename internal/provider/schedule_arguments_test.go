package provider

import (
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
)

func TestClusterWaitsForItsMaintenanceWindow(t *testing.T) {
	w := newWorld(t, prodOn127)
	runSteps(t, resource.TestStep{
		Config:      w.config(prodTo("1.28", `maintenance_window = { days = ["caturday"], start = "25:00", duration = "1h" }`)),
		ExpectError: says(`days: "caturday" is not a day`, `start: "25:00"`),
	}, resource.TestStep{
		Config:             w.config(prodTo("1.28", `maintenance_window = { freezes = [{ from = "2020-01-01", to = "`+time.Now().AddDate(0, 0, 2).Format(time.DateOnly)+`", reason = "audit" }] }`)),
		ExpectNonEmptyPlan: true,
		Check: resource.ComposeAggregateTestCheckFunc(w.happened(), attributes(prodAddress, "status", "partial"),
			resource.TestMatchResourceAttr(prodAddress, "summary", says("a freeze is in force: audit; the next hop can start at"))),
	}, resource.TestStep{
		Config: w.config(prodTo("1.28", "maintenance_window = { time_zone = \"Asia/Tokyo\" }\nrun_budget = \"1h\"")),
		Check:  attributes(prodAddress, "status", "complete", "current_version", rke2128),
	})
}
