package appstore

import (
	"encoding/asn1"
	"time"
)

type receipt struct {
	environment, bundleID string
	createdAt             time.Time
	purchases             []purchase
}

type purchase struct {
	id, originalID, product string
	quantity                int64
	// line is the web order line id, which a period of a subscription keeps when it is restored.
	line                                              int64
	purchasedAt, originallyAt, expiresAt, cancelledAt time.Time
}

// readers says how to read each type of attribute. Other types are skipped.
type readers map[int]func(value []byte) error

func readReceipt(content []byte) (receipt, error) {
	var r receipt
	err := readers{
		0: plain(&r.environment), 2: plain(&r.bundleID), 12: date(&r.createdAt),
		17: func(value []byte) error {
			p, err := readPurchase(value)
			r.purchases = append(r.purchases, p)
			return err
		},
	}.read(content)
	return r, err
}

func readPurchase(content []byte) (purchase, error) {
	var p purchase
	err := readers{
		1701: plain(&p.quantity), 1702: plain(&p.product), 1703: plain(&p.id), 1705: plain(&p.originalID), 1711: plain(&p.line),
		1704: date(&p.purchasedAt), 1706: date(&p.originallyAt), 1708: date(&p.expiresAt), 1712: date(&p.cancelledAt),
	}.read(content)
	return p, err
}

func (r readers) read(set []byte) error {
	var attributes []struct {
		Type, Version int
		Value         []byte
	}
	if _, err := asn1.UnmarshalWithParams(set, &attributes, "set"); err != nil {
		return err
	}
	for _, attribute := range attributes {
		if read, known := r[attribute.Type]; known {
			if err := read(attribute.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func plain[T string | int64](into *T) func([]byte) error {
	return func(value []byte) error {
		_, err := asn1.Unmarshal(value, into)
		return err
	}
}

// date takes an empty text for no date, as Apple writes it.
func date(into *time.Time) func([]byte) error {
	return func(value []byte) error {
		var text string
		if err := plain(&text)(value); err != nil || text == "" {
			return err
		}
		at, err := time.Parse(time.RFC3339, text)
		*into = at.UTC()
		return err
	}
}
