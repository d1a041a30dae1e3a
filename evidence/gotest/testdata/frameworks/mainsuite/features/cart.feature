Feature: Totals
  Scenario: Two prices
    Then it passes
