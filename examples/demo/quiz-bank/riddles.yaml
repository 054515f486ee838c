# The questions of the mini-game riddles. The console can replace them from a spreadsheet.
questions:
  - { text: "Which chess piece moves in an L?", answer: Knight, wrong: [Bishop, Rook] }
  - { text: "What do the opposite faces of a die add up to?", answer: Seven, wrong: [Six, Eight] }
  - { text: "Which metals make bronze?", answer: Copper and tin, wrong: [Copper and zinc, Iron and tin] }
  - { text: "What holds an archer's arrows?", answer: A quiver, wrong: [A scabbard, A gauntlet] }
  - { text: "Who makes barrels?", answer: A cooper, wrong: [A fletcher, A chandler] }
