ceilings:
  - { field: level, max: 200 }
  - { field: bag, max: 999 }
  - { field: bag, item: potion, max: 9999 }
action: ban
banLevel: hidden
banFor: 168h
