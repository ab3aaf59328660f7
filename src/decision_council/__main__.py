from decision_council.cli import main

main()
