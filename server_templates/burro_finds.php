<?php
// Shows volunteers their own finds and ranks. `burro-project install` rewrites this file.
require_once('../inc/util.inc');

// `burro-project report` writes it, outside the web's reach. A line is [USER, [a standing for each campaign]].
const BURRO_STANDINGS = '../project/burro_standings.jsonl';
const BURRO_MOST_RECORDS = 10;

function burro_standings_of($user_id) {
    $file = is_readable(BURRO_STANDINGS) ? fopen(BURRO_STANDINGS, 'r') : false;
    while ($file && ($line = fgets($file)) !== false) {
        if (strpos($line, "[$user_id,") === 0) {
            return json_decode($line)[1];
        }
    }
    return [];
}

function burro_show_standing($standing) {
    $link = 'burro.html#' . rawurlencode($standing->campaign);
    printf('<h3><a href="%s">%s</a></h3>', $link, htmlspecialchars($standing->campaign));
    $records = array_slice($standing->records, 0, BURRO_MOST_RECORDS);
    if (count($standing->records) > BURRO_MOST_RECORDS) {
        $records[] = tra('and %1 more', count($standing->records) - BURRO_MOST_RECORDS);
    }
    $facts = [
        tra('Your rank, by work done') => [tra('%1 of %2', $standing->rank, $standing->volunteers)],
        tra('Your finished units') => [number_format($standing->units)],
        tra('Your best find') => $standing->best ? [$standing->best] : [],
        tra('Your entries in the report') => $records,
    ];
    echo '<dl style="overflow-wrap: anywhere">';
    foreach (array_filter($facts) as $title => $lines) {
        echo "<dt>$title</dt><dd><p>", implode('</p><p>', array_map('htmlspecialchars', $lines)), '</p></dd>';
    }
    echo '</dl>';
}

$standings = burro_standings_of((int)get_logged_in_user()->id);
page_head(tra('Your finds'));
echo '<p>', $standings
    ? tra('Only you can see this page. It is as of %1.', time_str(filemtime(BURRO_STANDINGS)))
    : tra('Nothing yet. A task counts here once its result has been checked, which may need a second volunteer.');
echo ' <a href="burro.html">', tra('See what we have all found.'), '</a></p>';
array_map('burro_show_standing', $standings);
page_tail();
