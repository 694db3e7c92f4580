install_subdir('.', install_dir: get_option('datadir') / 'doc' / 'sooner', exclude_files: ['meson.build'])
