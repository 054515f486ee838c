package id_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/platform/id"
)

func TestTextRoundTripsInEitherCase(t *testing.T) {
	t.Parallel()
	const text = "0194260b-5d1c-7c3e-9a57-3f2d8e6b41a0"
	var parsed id.ID
	require.NoError(t, parsed.UnmarshalText([]byte(strings.ToUpper(text))))
	written, _ := parsed.MarshalText()
	assert.Equal(t, text, string(written))
	assert.Equal(t, text, parsed.String())
	assert.Error(t, parsed.UnmarshalText([]byte(text[1:])))
}

func TestNewIDsRise(t *testing.T) {
	t.Parallel()
	first, second := id.New(), id.New()
	assert.Negative(t, id.Compare(first, second))
}

// Derived IDs are stored, so a change would let every past event be published again.
func TestDeriveNeverChanges(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "16a5d5b5-71c7-506a-8e84-787d4ae7d18f", id.Derive("guildhall").String())
}
