<?php echo htmlspecialchars(PROJECT); ?> uses the spare time of volunteers' computers to search for long paths of the
Collatz problem, and to train neural networks. <a href="burro.html">See what we have found.</a>
