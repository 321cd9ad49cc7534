<?php
// Burro's part of the page "Preferences for this project". BOINC's html/inc/prefs_project.inc calls the five functions
// project_specific_prefs_*, and the client hands their XML to each task. `burro-project install` rewrites this file.

// The whole numbers of the form. A value that equals its default is left out of the XML.
function burro_prefs_numbers() {
    $numbers = [
        'gpu_share' => [
            'label' => tra("A GPU's share of the time"),
            'help' => tra('In percent, from 1 to 100. With less, it runs cooler and quieter.'),
            'least' => 1, 'most' => 100, 'default' => 100,
        ],
        'cpu_threads' => [
            'label' => tra('Threads of a CPU task'),
            'help' => tra('From 1 to 64. With more, fewer tasks run at once, and each ends sooner.'),
            'least' => 1, 'most' => 64, 'default' => 1,
        ],
    ];
    if (defined('MAX_JOBS_PREF') && MAX_JOBS_PREF) {
        $numbers['max_jobs'] = [
            'label' => tra('Tasks on one computer'),
            'help' => tra('The most at one time. 0 means no limit.'),
            'least' => 0, 'most' => 1000, 'default' => 0,
        ];
    }
    return $numbers;
}

// The apps' names by their ids; none if volunteers may not choose.
function burro_prefs_apps() {
    $apps = defined('APP_SELECT_PREFS') && APP_SELECT_PREFS ? BoincApp::enum('deprecated=0') : [];
    return array_column($apps, 'user_friendly_name', 'id');
}

function burro_prefs_labels() {
    $label = fn($text, $help) => "$text<br><small>$help</small>";
    $labels = ['gentle' => $label(
        tra('Be gentle to the desktop'),
        tra('For a screen that stutters while a GPU works. It leaves about a third of the speed.')
    )];
    foreach (burro_prefs_numbers() as $name => $number) {
        $labels[$name] = $label($number['label'], $number['help']);
    }
    if (burro_prefs_apps()) {
        $labels['apps'] = tra('Apps to run');
        $labels['allow_non_preferred_apps'] = tra('Run the others if those have no work');
    }
    return $labels;
}

function burro_prefs_checkbox($name, $is_checked) {
    return "<input type=\"checkbox\" name=\"$name\"" . ($is_checked ? ' checked>' : '>');
}

// One value, as HTML.
function burro_prefs_shown($prefs, $name) {
    if ($name == 'apps') {
        $chosen = array_intersect_key(burro_prefs_apps(), array_flip($prefs->apps));
        return $chosen ? implode('<br>', array_map('htmlspecialchars', $chosen)) : tra('all');
    }
    if (is_bool($prefs->$name)) {
        return $prefs->$name ? tra('yes') : tra('no');
    }
    return $prefs->$name . ($name == 'gpu_share' ? '%' : '');
}

function project_specific_prefs_default() {
    return '';
}

// Other tools may have written the XML, so what cannot be read counts as missing.
function project_specific_prefs_parse($xml) {
    $root = simplexml_load_string("<root>$xml</root>", null, LIBXML_NOERROR | LIBXML_NOWARNING);
    $values = fn($tag) => $root === false ? [] : array_map('intval', $root->xpath("//$tag"));
    $prefs = new stdClass;
    foreach (['gentle', 'allow_non_preferred_apps'] as $name) {
        $prefs->$name = ($values($name)[0] ?? 0) != 0;
    }
    foreach (burro_prefs_numbers() as $name => $number) {
        $prefs->$name = $values($name)[0] ?? $number['default'];
    }
    $prefs->apps = $values('app_id');
    return $prefs;
}

function project_specific_prefs_show($prefs, $columns = false) {
    foreach (burro_prefs_labels() as $name => $label) {
        if (!$columns) {
            row2($label, burro_prefs_shown($prefs, $name));
            continue;
        }
        $row = (object)['text' => burro_prefs_shown($prefs, $name)];
        foreach (['home', 'school', 'work'] as $venue) {
            if ($prefs->$venue) {
                $row->$venue = (object)['text' => burro_prefs_shown($prefs->$venue, $name)];
            }
        }
        row_defs($label, 'text', '', '', $row);
    }
}

function project_specific_prefs_edit($prefs, $error = false) {
    $numbers = burro_prefs_numbers();
    foreach (burro_prefs_labels() as $name => $label) {
        $field = '';
        if ($name == 'apps') {
            foreach (burro_prefs_apps() as $id => $title) {
                $box = burro_prefs_checkbox("app_id_$id", !$prefs->apps || in_array($id, $prefs->apps));
                $field .= "<label>$box " . htmlspecialchars($title) . '</label><br>';
            }
        } elseif (isset($numbers[$name])) {
            $field = sprintf(
                '<input class="form-control input-sm" type="number" name="%s" min="%d" max="%d" value="%d" required>',
                $name, $numbers[$name]['least'], $numbers[$name]['most'], $prefs->$name
            );
        } else {
            $field = burro_prefs_checkbox($name, $prefs->$name);
        }
        row2($label, $field, isset($error->$name));
    }
}

// Returns the XML. `$error` comes in as false, and gets a field for each value that is wrong.
function project_specific_prefs_parse_form(&$error) {
    $element = fn($tag, $value) => "<$tag>$value</$tag>\n";
    $xml = '';
    foreach (['gentle', 'allow_non_preferred_apps'] as $name) {
        $xml .= isset($_GET[$name]) ? $element($name, 1) : '';
    }
    foreach (burro_prefs_numbers() as $name => $number) {
        $range = ['min_range' => $number['least'], 'max_range' => $number['most']];
        $value = filter_var($_GET[$name] ?? $number['default'], FILTER_VALIDATE_INT, ['options' => $range]);
        if ($value === false) {
            $error = $error ?: new stdClass;
            $error->$name = true;
        } elseif ($value != $number['default']) {
            $xml .= $element($name, $value);
            // The scheduler gives a task of a multithreaded plan class this many cores.
            $xml .= $name == 'cpu_threads' ? $element('max_cpus', $value) : '';
        }
    }
    // Whoever chooses all apps gets no list, and so runs later apps too.
    $all = array_keys(burro_prefs_apps());
    $chosen = array_filter($all, fn($id) => isset($_GET["app_id_$id"]));
    if ($chosen && count($chosen) < count($all)) {
        $xml .= $element('apps_selected', "\n" . implode(array_map(fn($id) => $element('app_id', $id), $chosen)));
    }
    return $xml;
}
