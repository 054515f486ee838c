package profile_test

import (
	"testing"

	"github.com/guildhall/guildhall/internal/app/apptest"
)

func TestMistakesInTheSettingNameTheirField(t *testing.T) {
	g := apptest.New(t)
	for field, at := range map[string]string{
		`{"name":"first","key":"k"}`:                        "name",
		`{"name":"hero level","key":"k"}`:                   "name",
		`{"name":"x"}`:                                      "key",
		`{"name":"x","key":"k","path":"a..b"}`:              "path",
		`{"name":"x","key":"k","path":"hero/level"}`:        "path",
		`{"name":"x","key":"k","path":"slots[*].gold"}`:     "path",
		`{"name":"x","key":"k","path":"slots[-1]"}`:         "path",
		`{"name":"x","key":"k","path":"slots[0"}`:           "path",
		`{"name":"x","key":"k","type":"integer"}`:           "type",
		`{"name":"x","key":"k","amountKey":"n"}`:            "type",
		`{"name":"level","key":"k","type":"text"}`:          "type",
		`{"name":"vipExpiresAt","key":"k","type":"number"}`: "type",
	} {
		g.Ops.Put("/ops/v1/config/extraction/default", `{"value":{"fields":[{"name":"first","key":"k"},%s]}}`, field).
			Fails(422, "invalid_field").At("value.fields[1]." + at)
	}
}
