install_subdir('sooner', install_dir: get_option('includedir'))
