package deploy

import (
	"strings"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/ddl"
	"github.com/firn/firn/internal/show"
	"github.com/firn/firn/internal/sqltext"
)

// grant is one privilege on a target.
type grant struct {
	privilege   string
	granteeKind string // such as ROLE or DATABASE ROLE
	grantee     string // as SQL
	grantOption bool
}

func selectFor(role dialect.Ident) grant {
	return grant{privilege: "SELECT", granteeKind: "ROLE", grantee: role.String()}
}

func (g grant) sql(on ref) string {
	return "GRANT " + g.privilege + " ON " + on.sql() + " TO " + g.granteeKind + " " + g.grantee +
		ddl.If(g.grantOption, " WITH GRANT OPTION")
}

// fits reports whether the grant can be made again on an object of the given kind.
func (g grant) fits(kind objectKind) bool {
	switch g.granteeKind {
	case "ROLE", "DATABASE ROLE", "APPLICATION ROLE", "USER":
		return g.privilege == "SELECT" || kind == kindDynamic && (g.privilege == "MONITOR" || g.privilege == "OPERATE")
	}
	return false
}

// showGrants returns the grants on an object, except its ownership.
func (o *observer) showGrants(on ref) (grants []grant) {
	needed := []string{"privilege", "granted_to", "grantee_name", "grant_option"}
	for _, g := range query(o, "SHOW GRANTS ON "+on.sql(), needed, func(r *show.Row) grant {
		kind := strings.ReplaceAll(r.Keyword("granted_to"), "_", " ")
		return grant{r.Keyword("privilege"), kind, granteeSQL(kind, r.Text("grantee_name"), on.name), r.Bool("grant_option")}
	}) {
		if g.privilege != "OWNERSHIP" {
			grants = append(grants, g)
		}
	}
	return grants
}

// granteeSQL spells a grantee that SHOW GRANTS printed, where a name has quotes only sometimes.
func granteeSQL(kind, shown string, on dialect.Name) string {
	ident := func(text string) string {
		if id, err := dialect.ParseIdent(text); err == nil && strings.HasPrefix(text, `"`) {
			return id.String()
		}
		return dialect.Exact(text).String()
	}
	if kind == "ROLE" || kind == "USER" {
		return ident(shown)
	}
	if container, name, qualified := strings.Cut(shown, "."); qualified {
		return ident(container) + "." + ident(name)
	}
	return on.Database.String() + "." + ident(shown)
}

// readersDigest is what a target's marker holds once its readers have been granted SELECT.
func (s *spec) readersDigest() string {
	return digest(sqltext.Strings(s.readers)...)
}
