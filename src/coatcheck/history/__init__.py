"""Recording, reading and searching what sessions did, from the masked side only."""
