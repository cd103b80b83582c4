// Marks a half-cell without data. Samples that are nearly as large are taken for such marks too.
const GAP = 3e38;
const LARGEST_SAMPLE = 1e37;
