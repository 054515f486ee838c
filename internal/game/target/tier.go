package target

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guildhall/guildhall/internal/ops/settings"
	"github.com/guildhall/guildhall/internal/platform/fault"
)

// StartingTiers is the setting starting-tiers/default.
type StartingTiers struct {
	Thresholds []int64   `json:"thresholds" required:"false" minItems:"5" maxItems:"5" doc:"The eCPM at which tiers 2 to 6 begin."`
	Table      []AdValue `json:"table,omitzero" doc:"The most particular row counts, and a country before a device."`

	rows map[AdValue]int64
}

// AdValue is what a thousand advertisements earn somewhere.
type AdValue struct {
	Country string `json:"country,omitzero" pattern:"^[A-Za-z]{2}$" patternDescription:"two letters, such as JP" doc:"Any, unless set."`
	Device  string `json:"device,omitzero" maxLength:"32" doc:"The platform of the first activation. Any, unless set."`
	ECPM    int64  `json:"ecpm" minimum:"0" doc:"In minor units."`
}

func place(country, device string) AdValue {
	return AdValue{Country: strings.ToUpper(country), Device: strings.ToLower(device)}
}

func (s *Service) declareTiers() {
	s.tiers = settings.Declare(s.frame.Settings, settings.Spec[StartingTiers]{
		Kind: "starting-tiers", Summary: "What new players are likely to be worth, by country and device", Single: true, WhenPaused: "Everyone is in tier 1.",
		Default: StartingTiers{Thresholds: []int64{100, 300, 700, 1500, 3000}},
		Prepare: func(_ string, t *StartingTiers) error {
			if t.rows = map[AdValue]int64{}; !slices.IsSorted(t.Thresholds) || t.Thresholds[0] < 1 {
				return fault.Field("thresholds", "expected amounts above 0, the smallest first")
			}
			for i, row := range t.Table {
				if _, twice := t.rows[place(row.Country, row.Device)]; twice {
					return fault.Field(fault.Item("table", i), "this country and device have a row already")
				}
				t.rows[place(row.Country, row.Device)] = row.ECPM
			}
			return nil
		},
	})
}

// StartingTier returns one of 1 to 6, and the row that it comes from.
func (s *Subject) StartingTier() (tier int, from AdValue) {
	t := s.service.tiers.OnlyIn(s.Settings)
	if len(t.rows) == 0 || s.Settings.Paused(settings.Key{Kind: "starting-tiers", Name: settings.OnlyName}) {
		return 1, from
	}
	country, device := gjson.Get(s.facts, "country").Str, gjson.Get(s.facts, "platform").Str
	for _, row := range []AdValue{place(country, device), place(country, ""), place("", device), {}} {
		if ecpm, listed := t.rows[row]; listed {
			below, _ := slices.BinarySearch(t.Thresholds, min(ecpm, t.Thresholds[4])+1)
			return 1 + below, AdValue{row.Country, row.Device, ecpm}
		}
	}
	return 1, from
}
