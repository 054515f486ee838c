# Example figures, in cents for a thousand advertisements.
table:
  - { ecpm: 150 }
  - { device: ios, ecpm: 800 }
  - { country: US, ecpm: 1800 }
  - { country: US, device: ios, ecpm: 3200 }
