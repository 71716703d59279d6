package main

func Example() {
	main()
	// Output: [{1 Ada} {3 Grace}]
}
