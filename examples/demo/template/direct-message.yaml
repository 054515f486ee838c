texts:
  - { language: en, title: "{event.nickname}", body: "{event.text}" }
