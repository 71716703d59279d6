package main

func Example() {
	main()
	// Output: ada@example.com Rex
}
