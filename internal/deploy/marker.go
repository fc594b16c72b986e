package deploy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/task"
)

// layoutVersion is the version of everything that firn stores: names, markers and the lease.
const layoutVersion = 1

// markerStart opens a marker in every layout. JSON escapes its quotes, so it cannot occur
// inside a marker, and the last one in a comment is firn's whatever the user wrote before it.
const markerStart = `firn:{"layout":`

// role is the part that an object plays in a pipeline.
type role string

const (
	roleTarget   role = "target"
	roleState    role = "state"
	roleStream   role = "stream"
	roleTask     role = "task"
	roleFollowUp role = "follow-up"
	roleAlert    role = "alert"
	roleLease    role = "lease"
)

// marker is the record that firn keeps in an object's comment. Its JSON form is stored, so
// a field may be added but never renamed or given another meaning within a layout.
type marker struct {
	Layout     int    `json:"layout"`
	Role       role   `json:"role"`
	Of         string `json:"of,omitempty"`       // the target's stored name
	StageOf    string `json:"stage_of,omitempty"` // the pipeline that the target is an inner stage of
	Generation int    `json:"generation,omitempty"`

	// On whichever holds the rows: the state table or the dynamic table.
	Meaning   map[string]string `json:"meaning,omitempty"`
	Schema    string            `json:"schema,omitempty"` // where Apply built it, to tell a clone
	Published bool              `json:"published,omitempty"`

	Options map[task.Setting]string `json:"options,omitempty"` // of a task, since SHOW omits most

	Renderer int    `json:"renderer,omitempty"`
	Settings string `json:"settings,omitempty"` // a hash, on an object that SHOW does not describe well
	Revision int    `json:"revision,omitempty"`
	Readers  string `json:"readers,omitempty"` // a hash of the roles that were granted SELECT
	Paused   bool   `json:"paused,omitempty"`
	NoStream bool   `json:"no_stream,omitempty"` // a view that cannot feed a stream
}

// comment returns the user's text followed by the marker.
func (m marker) comment(text string) string {
	encoded, _ := json.Marshal(m) // strings, numbers and booleans always encode
	if text != "" {
		text += " "
	}
	return text + "firn:" + string(encoded)
}

// readMarker splits a comment into the user's text and the marker, which is zero if it has none.
// Of a newer layout it reads only the version, as the other fields may have changed their types.
func readMarker(comment string) (text string, m marker) {
	at := strings.LastIndex(comment, markerStart)
	if at < 0 {
		return comment, marker{}
	}
	text = strings.TrimSuffix(comment[:at], " ")
	var layout int
	if _, err := fmt.Sscanf(comment[at+len(markerStart):], "%d", &layout); err == nil && layout > layoutVersion {
		return text, marker{Layout: layout}
	}
	if err := json.NewDecoder(strings.NewReader(comment[at+len("firn:"):])).Decode(&m); err != nil || m.Layout < 1 {
		return comment, marker{}
	}
	return text, m
}

// digest is a short, stored hash of parts. It is empty when there are none.
func digest(parts ...string) string {
	if len(parts) == 0 {
		return ""
	}
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:6])
}

// digestOfSet hashes the name and value pairs whose value is not empty, so that a setting added
// by a later release changes no hash until it is used.
func digestOfSet(pairs ...string) string {
	var set []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			set = append(set, pair...)
		}
	}
	return digest(set...)
}

func count(n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// stored returns a valid or empty identifier as Snowflake stores it.
func stored(written string) string {
	id, _ := dialect.ParseIdent(written)
	return id.Stored()
}
