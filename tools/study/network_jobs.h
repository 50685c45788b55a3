#pragma once

#include <glib.h>

void network_add_simai_section(GString *page);
void network_add_sites_section(GString *page);
