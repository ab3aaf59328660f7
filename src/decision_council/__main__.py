from decision_council.frontends.cli import main

main()
