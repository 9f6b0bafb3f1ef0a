"""XLSX, ODS and XLS."""
