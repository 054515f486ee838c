# Nothing is sent until the game has a bot token.
template: weekend-race
timezone: Asia/Shanghai
slots:
  - { at: "18:30", days: [sat, sun] }
