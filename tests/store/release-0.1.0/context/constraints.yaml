constraints:
  technical:  # ours
    - id: NO-PRINT
      scope: ["src/*"]
      rule: Use the logger.
      decision: ADR-004
      forbid:
        - {pattern: "print($$$ARGS)", language: python, fix: "log.info($$$ARGS)"}
