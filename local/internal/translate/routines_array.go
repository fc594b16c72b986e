package translate

import (
	"bytes"
	"slices"
	"strings"
)

// The routines here take and give canonical JSON, in which SQL's NULL is undefined.

func itemsOf(array string) (items []string) {
	for _, item := range members(array) {
		items = append(items, item)
	}
	return items
}

func arrayOf(items []string) string { return "[" + strings.Join(items, ",") + "]" }

func compareJSON(a, b string) int { return bytes.Compare(appendSortKey(nil, a), appendSortKey(nil, b)) }

// onItems makes a routine of a function of an array's items, and of the other arguments.
func onItems(f func(items, args []string) []string) textRoutine {
	return func(a []string) (string, error) { return arrayOf(f(itemsOf(a[0]), a[1:])), nil }
}

func catItems(items, other []string) []string { return append(items, itemsOf(other[0])...) }

func compactItems(items, _ []string) []string {
	return slices.DeleteFunc(items, func(item string) bool { return item == undefined || item == "null" })
}

func distinctItems(items, _ []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item string) bool {
		key := string(appendSortKey(nil, item))
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func reverseItems(items, _ []string) []string {
	slices.Reverse(items)
	return items
}

// removeItems takes a value.
func removeItems(items, args []string) []string {
	return slices.DeleteFunc(items, func(item string) bool { return compareJSON(item, args[0]) == 0 })
}

// removeItemAt takes a position, which counts from the end if negative.
func removeItemAt(items, args []string) []string {
	i := atoi(args[0])
	if i < 0 {
		i += len(items)
	}
	if i < 0 || i >= len(items) {
		return items
	}
	return slices.Delete(items, i, i+1)
}

// matchedItems pairs items off with those of another array, and keeps the ones that found a match, or the rest.
func matchedItems(keep bool) func(items, other []string) []string {
	return func(items, other []string) []string {
		unpaired := map[string]int{}
		for _, item := range itemsOf(other[0]) {
			unpaired[string(appendSortKey(nil, item))]++
		}
		return slices.DeleteFunc(items, func(item string) bool {
			key := string(appendSortKey(nil, item))
			unpaired[key]--
			return (unpaired[key] >= 0) != keep
		})
	}
}

func flattenArrays(a []string) (string, error) {
	var all []string
	for _, inner := range itemsOf(a[0]) {
		if inner == undefined {
			return "", errNull
		}
		if typeOfJSON(inner) != "ARRAY" {
			return "", badValue.errorf("Not an array: 'Input argument to ARRAY_FLATTEN is not an array of arrays'")
		}
		all = append(all, itemsOf(inner)...)
	}
	return arrayOf(all), nil
}

// sortItems takes whether to ascend.
func sortItems(items, args []string) []string {
	if slices.SortStableFunc(items, compareJSON); args[0] != "true" {
		slices.Reverse(items)
	}
	return items
}

// sliceItems takes two positions, which count from the end if negative.
func sliceItems(items, args []string) []string {
	position := func(text string) int {
		i := atoi(text)
		if i < 0 {
			i += len(items)
		}
		return max(0, min(i, len(items)))
	}
	from := position(args[0])
	return items[from:max(from, position(args[1]))]
}

// arrayPosition takes a value and an array.
func arrayPosition(a []string) (string, error) {
	i := slices.IndexFunc(itemsOf(a[1]), func(item string) bool { return compareJSON(item, a[0]) == 0 })
	if i < 0 {
		return "", errNull
	}
	return itoa(i), nil
}

func pairsOf(object string) (pairs []jsonPair) {
	for key, member := range members(object) {
		pairs = append(pairs, jsonPair{unquoteJSON(key), member})
	}
	return pairs
}

func objectKeys(a []string) (string, error) {
	return "[" + list(pairsOf(a[0]), ",", func(p jsonPair) string { return quoteJSON(p.key) }) + "]", nil
}

// objectInsert takes an object, a plain key, a value, and whether that may replace another.
func objectInsert(a []string) (string, error) {
	pairs := slices.DeleteFunc(pairsOf(a[0]), func(p jsonPair) bool { return p.key == a[1] && a[3] == "true" })
	return objectOf(append(pairs, jsonPair{a[1], a[2]}))
}

// objectDelete takes an object and plain keys.
func objectDelete(a []string) (string, error) {
	return objectOf(slices.DeleteFunc(pairsOf(a[0]), func(p jsonPair) bool { return slices.Contains(a[1:], p.key) }))
}

// objectPick takes an object, and an array of keys.
func objectPick(a []string) (string, error) {
	keys := itemsOf(a[1])
	return objectOf(slices.DeleteFunc(pairsOf(a[0]), func(p jsonPair) bool { return !slices.Contains(keys, quoteJSON(p.key)) }))
}
