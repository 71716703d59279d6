package main

func Example() {
	main()
	// Output: 1 [new mobile] Oslo
}
