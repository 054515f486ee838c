when: { kind: event, value: chat.direct-received }
template: direct-message
expiresAfter: 1h
link: demo://chat
