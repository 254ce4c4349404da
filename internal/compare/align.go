package compare

import "slices"

// maxEdits bounds one search, whose time and memory grow with its square.
const maxEdits = 1024

// pair holds a position in each sequence, or -1 where one has no counterpart.
type pair struct{ a, b int }

// align pairs equal elements of a and b in order, leaving as few as possible
// unpaired. Sequences more than maxEdits apart are aligned a stretch at a time,
// which keeps the time linear but may leave more unpaired: exact is then false.
func align(a, b []int) (pairs []pair, exact bool) {
	pairs = make([]pair, 0, max(len(a), len(b)))
	x, y := 0, 0
	search := func(endA, endB int) bool {
		path, dx, dy := shortestPath(a[x:endA], b[y:endB])
		for _, p := range path {
			if p.a >= 0 {
				p.a += x
			}
			if p.b >= 0 {
				p.b += y
			}
			pairs = append(pairs, p)
		}
		x, y = x+dx, y+dy
		return x == endA && y == endB
	}
	for ; x < len(a) && y < len(b) && a[x] == b[y]; x, y = x+1, y+1 {
		pairs = append(pairs, pair{x, y})
	}
	endA, endB := len(a), len(b)
	for endA > x && endB > y && a[endA-1] == b[endB-1] {
		endA, endB = endA-1, endB-1
	}
	exact = true
	for x < endA && y < endB {
		exact = search(endA, endB) && exact
	}
	for ; x < endA; x++ {
		pairs = append(pairs, pair{x, -1})
	}
	for ; y < endB; y++ {
		pairs = append(pairs, pair{-1, y})
	}
	for ; x < len(a); x, y = x+1, y+1 {
		pairs = append(pairs, pair{x, y})
	}
	return pairs, exact
}

// shortestPath is Myers' greedy difference algorithm. It gives the path to the
// end of both sequences or, past maxEdits, to the furthest point that it reached.
func shortestPath(a, b []int) (path []pair, endA, endB int) {
	// reach[d][i] is how far into a a path of d edits gets when i of them skip
	// an element of a, so that y = x + d - 2i. It is -1 if there is no such path.
	var reach [][]int32
	// enter gives the x at which that path stands just after its last edit.
	enter := func(d, i int) (x int, skipsA bool) {
		x = -1
		if i < d {
			if from := int(reach[d-1][i]); from >= 0 && from+d-2*i <= len(b) {
				x = from
			}
		}
		if i > 0 {
			if from := int(reach[d-1][i-1]); from >= 0 && from < len(a) && from+1 > x {
				return from + 1, true
			}
		}
		return x, false
	}
	var bestD, bestI int
	for d := 0; d <= maxEdits && (endA < len(a) || endB < len(b)); d++ {
		row := make([]int32, d+1)
		for i := range row {
			x := 0
			if d > 0 {
				x, _ = enter(d, i)
			}
			if x >= 0 {
				y := x + d - 2*i
				for x < len(a) && y < len(b) && a[x] == b[y] {
					x, y = x+1, y+1
				}
				if x+y > endA+endB {
					bestD, bestI, endA, endB = d, i, x, y
				}
			}
			row[i] = int32(x)
		}
		reach = append(reach, row)
	}
	for d, i := bestD, bestI; d >= 0; d-- {
		start, skipsA := 0, false
		if d > 0 {
			start, skipsA = enter(d, i)
		}
		for x := int(reach[d][i]) - 1; x >= start; x-- {
			path = append(path, pair{x, x + d - 2*i})
		}
		if skipsA {
			path = append(path, pair{start - 1, -1})
			i--
		} else if d > 0 {
			path = append(path, pair{-1, start + d - 2*i - 1})
		}
	}
	slices.Reverse(path)
	return path, endA, endB
}
