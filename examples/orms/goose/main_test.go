package main

func Example() {
	main()
	// Output: applied 2 migrations
}
