"""Steps from each format of the store to the next. They import no live code."""
