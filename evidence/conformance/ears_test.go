package conformance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/evidence/conformance"
)

func TestPatterns(t *testing.T) {
	for text, expected := range map[string]conformance.Pattern{
		"The till shall print a receipt.":                                        conformance.Ubiquitous,
		"Warrant shall not write to the repository":                              conformance.Ubiquitous,
		"The till shall be silent when it is idle.":                              conformance.Ubiquitous,
		"When a guest cancels, the system shall refund the deposit.":             conformance.Event,
		"When a guest cancels the booking the system shall refund it.":           conformance.Event,
		"When a guest cancels then the system shall refund it.":                  conformance.Event,
		"When a guest asks if a room is free, the API shall answer.":             conformance.Event,
		"When a guest types \"if, then shall\", booking_api shall echo it.":      conformance.Event,
		"**When** 1,000 guests arrive,\n  the **door** **shall** open.":          conformance.Event,
		"While the hotel is full, the site shall offer a waiting list.":          conformance.State,
		"During the night, the desk shall forward calls.":                        conformance.State,
		"Where breakfast is sold, the site shall offer it.":                      conformance.Optional,
		"If a card is declined, then the till shall keep the room.":              conformance.Unwanted,
		"While full, when a guest cancels, the site shall call the next.":        conformance.Complex,
		"Where paid, while open, if a card fails, then the till shall ask again": conformance.Complex,
	} {
		for _, text := range []string{text, strings.ToUpper(text), strings.ToLower(text)} {
			actual, err := conformance.ParseEARS(text)
			assert.NoError(t, err, text)
			assert.Equal(t, expected, actual, text)
		}
	}
}

func TestMalformedRequirements(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                                `no "shall"`,
		"The marshall signs.":                             `no "shall"`,
		"Refunds should be quick.":                        `says "should"`,
		"Refunds shall be quick.":                         "which system acts",
		"It shall work.":                                  "names no system",
		"The shall work.":                                 "names no system",
		"The system shall.":                               `nothing follows "shall"`,
		"When, the system shall refund.":                  `nothing follows "when"`,
		"When the system shall refund.":                   "names no system",
		"When a guest cancels, shall refund":              "names no system",
		"If a card fails, the till shall ask again.":      `has no "then"`,
		"The till, when a guest pays, shall print.":       "must open the sentence",
		"After a guest pays, the till shall print.":       "opens with neither",
		"If then the till shall print.":                   `nothing follows "if"`,
		"While full, when, the site shall call the next.": "nothing follows",
	} {
		_, err := conformance.ParseEARS(text)
		assert.ErrorContains(t, err, expected, text)
	}
}

func FuzzParseEARS(f *testing.F) {
	f.Add("While a, when “b”, if c, then the d shall not e")
	f.Fuzz(func(t *testing.T, text string) {
		if pattern, err := conformance.ParseEARS(text); err == nil {
			assert.NotEmpty(t, pattern)
			assert.Contains(t, strings.ToLower(text), "shall")
		}
	})
}

func ExampleParseEARS() {
	fmt.Println(conformance.ParseEARS("WHEN a guest cancels THE system SHALL refund the deposit"))
	_, err := conformance.ParseEARS("Refunds should be quick.")
	fmt.Println(err)
	// Output:
	// event <nil>
	// it says "should" where EARS says "shall"
}
