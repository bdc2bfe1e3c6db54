"""From precision targets or a budget to the numbers of PSUs and interviews."""
