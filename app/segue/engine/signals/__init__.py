"""The signals that `hybrid` blends. Each is one module; `recipes` lists them."""
