// C++03 with the standard library, as enclaves of the STLport years used it.
#include "vault_t.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <deque>
#include <iterator>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <typeinfo>
#include <vector>

// The C library of Intel's SDK lacks these names, so enclaves take them for themselves.
struct FILE;
void printf(const char *format, ...);

namespace {

// <stdexcept> comes with the containers.
struct Refusal : std::runtime_error {
    explicit Refusal(const std::string &why) : std::runtime_error(why) {}
};

std::string number(long value) {
    char text[24];
    snprintf(text, sizeof text, "%ld", value); // the containers' headers bring <cstdio>
    return text;
}

std::string count_letters(const std::string &text) {
    std::map<char, int> counts;
    for (size_t i = 0; i < text.size(); i++)
        counts[text[i]]++;
    counts.erase('n');
    std::string result;
    for (std::map<char, int>::const_iterator entry = counts.begin(); entry != counts.end(); ++entry)
        result += entry->first + number(entry->second);
    return result;
}

std::string sort_letters(const std::string &text) {
    std::list<char> letters(text.begin(), text.end());
    letters.sort();
    letters.reverse();
    std::deque<char> distinct;
    std::unique_copy(letters.begin(), letters.end(), std::back_inserter(distinct));
    return std::string(distinct.begin(), distinct.end());
}

std::string catch_exceptions(const std::vector<int> &three) {
    std::string caught;
    try {
        caught += number(three.at(3));
    } catch (const std::out_of_range &) {
        caught += "out of range, ";
    }
    try {
        throw Refusal("refused");
    } catch (const std::exception &error) {
        caught += typeid(error) == typeid(Refusal) ? error.what() : "of another type";
    }
    return caught;
}

} // namespace

void use_containers(const char *text) {
    const std::vector<int> three(3, 27);
    const double sum = std::accumulate(three.begin(), three.end(), 0);
    printf("%s %s %g %d; %s\n", count_letters(text).c_str(), sort_letters(text).c_str(), std::sqrt(sum),
           static_cast<int>(std::bitset<8>(std::string("1011")).count()), catch_exceptions(three).c_str());
}
