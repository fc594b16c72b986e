package syntax

func (p *parser) insert(pos Pos) *Insert {
	insert := &Insert{Pos: pos, Overwrite: p.accept("OVERWRITE")}
	p.refuse("write one INSERT for each table", "ALL", "FIRST")
	p.expect("INTO")
	insert.Table = p.name()
	if !p.at("( SELECT", "( WITH", "( (") {
		insert.Columns = p.optionalIdents()
	}
	if p.at("VALUES") {
		insert.Query = &Query{Pos: p.pos(), Body: p.values(p.valueOrDefault)}
	} else {
		insert.Query = p.query()
	}
	return insert
}

func (p *parser) valueOrDefault() Expr {
	if p.at("DEFAULT") {
		return &Default{p.next().Pos}
	}
	return p.expr()
}

// target parses the table that a statement changes.
func (p *parser) target() *TableRef {
	table := p.tableName()
	table.Alias.Name = p.aliasName()
	return table
}

func (p *parser) assignments() []Assignment {
	p.expect("SET")
	return list(p, func() Assignment {
		column := p.column()
		p.expect("=")
		return Assignment{column.Pos, column.Table, column.Name, p.valueOrDefault()}
	})
}

func (p *parser) update(pos Pos) *Update {
	update := &Update{Pos: pos, Target: p.target(), Set: p.assignments()}
	if p.accept("FROM") {
		update.From = p.tables()
	}
	update.Where = p.clause("WHERE")
	return update
}

func (p *parser) delete(pos Pos) *Delete {
	p.expect("FROM")
	del := &Delete{Pos: pos, Target: p.target()}
	if p.accept("USING") {
		del.Using = p.tables()
	}
	del.Where = p.clause("WHERE")
	return del
}

func (p *parser) merge(pos Pos) *Merge {
	p.expect("INTO")
	merge := &Merge{Pos: pos, Target: p.target()}
	p.expect("USING")
	merge.Source = p.table()
	p.expect("ON")
	merge.On = p.expr()

	exhausted := map[bool]bool{} // by Matched
	for more := true; more; more = p.at("WHEN") {
		clause := p.mergeClause()
		if exhausted[clause.Matched] {
			p.failAt(clause.Pos, "this clause is unreachable, as an earlier one of its kind has no AND; put that one last")
		}
		exhausted[clause.Matched] = clause.Cond == nil
		merge.Clauses = append(merge.Clauses, clause)
	}
	return merge
}

func (p *parser) mergeClause() MergeClause {
	clause := MergeClause{Pos: p.pos(), Matched: p.expect("WHEN MATCHED", "WHEN NOT MATCHED") == "WHEN MATCHED"}
	if p.at("BY") {
		p.fail("Snowflake's MERGE has no BY SOURCE or BY TARGET; use a separate UPDATE or DELETE")
	}
	clause.Cond = p.clause("AND")
	p.expect("THEN")
	if !clause.Matched {
		p.mergeInsert(&clause)
	} else if clause.Delete = p.expect("UPDATE", "DELETE") == "DELETE"; !clause.Delete {
		clause.Set = p.assignments()
	}
	return clause
}

func (p *parser) mergeInsert(clause *MergeClause) {
	p.expect("INSERT")
	if p.at("(") {
		for _, column := range group(p, p.column) {
			clause.Columns = append(clause.Columns, column.Name)
		}
	}
	p.expect("VALUES")
	clause.Values = group(p, p.valueOrDefault)
}
