package compare

// Line is one line of the difference between two texts.
type Line struct {
	// Op is "-" for a line of the first text alone, "+" for one of the second, and " " for one of both.
	Op   string `json:"op"`
	Text string `json:"text"`
}

// Lines aligns two texts. Where they differ, the first's lines come before the second's.
func Lines(a, b []string) []Line {
	numbers := map[string]int{}
	number := func(lines []string) []int {
		keys := make([]int, len(lines))
		for i, line := range lines {
			if numbers[line] == 0 {
				numbers[line] = len(numbers) + 1
			}
			keys[i] = numbers[line]
		}
		return keys
	}
	pairs, _ := align(number(a), number(b))
	var lines, added []Line
	for _, p := range pairs {
		switch {
		case p.a < 0:
			added = append(added, Line{"+", b[p.b]})
		case p.b < 0:
			lines = append(lines, Line{"-", a[p.a]})
		default:
			lines, added = append(append(lines, added...), Line{" ", a[p.a]}), nil
		}
	}
	return append(lines, added...)
}
