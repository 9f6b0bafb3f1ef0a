"""Totals over many stores. Each covers only the findings or checks that it is given."""
