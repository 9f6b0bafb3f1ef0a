"""Read a record in any layout: code cuts it up, a language model copies values out, and code checks each copy."""
