# One lamp that is lit. A signal that shows red with a green arrow has two of these.

uint8 UNKNOWN=0
uint8 RED=1
uint8 AMBER=2
uint8 GREEN=3

uint8 ROUND=0
uint8 LEFT=1
uint8 STRAIGHT=2
uint8 RIGHT=3

# As in the map: a Lanelet2 regulatory element's id, or GeoJSON's `signal`.
string id
uint8 color
uint8 arrow
