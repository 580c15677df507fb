from unhaze.cli import main

main()
