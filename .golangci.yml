version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - unconvert
  settings:
    misspell:
      ignore-rules: [rela] # ELF's DT_RELA
    govet:
      # Guest memory lies outside Go's heap, so its addresses become pointers by design.
      disable: [unsafeptr]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
