#pragma once
#define SHARED_BY_THE_FOLDER 40
