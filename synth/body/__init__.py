"""Body models behind one interface, and the clothes and hair on them."""
