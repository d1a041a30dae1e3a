Feature: Totals
  Scenario: Two prices
    Then 5 equals 5
  @failing
  Scenario: A discount
    Then 90 equals 80

  Scenario: Taxes
    Then 5 equals 5
    And no step matches this

  Scenario: Rounding
    Then it is pending
