<?php // The home page includes this through motd.php. `burro-project install` rewrites it. ?>
<p style="display: flex; flex-wrap: wrap; gap: 6px">
  <a class="btn btn-primary" href="burro.html">What we have found</a>
  <a class="btn btn-default" href="burro_finds.php">Your finds</a>
</p>
