options(mdpc.progress = FALSE)
tinytest::test_package("mdpc")
