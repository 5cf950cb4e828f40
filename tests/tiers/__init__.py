"""The project's own integration gates. docs/review.md describes them."""
