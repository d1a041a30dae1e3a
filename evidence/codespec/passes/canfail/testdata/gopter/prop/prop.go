package prop

func ForAll(condition any, generators ...any) any { return nil }
