package main

func Example() {
	main()
	// Output: 1 Ada 2
}
