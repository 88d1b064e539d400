// Ordinary C++17 in an enclave: containers, streams, threads, and exceptions that cross between threads.
#include "words_t.h"

#include <algorithm>
#include <future>
#include <iomanip>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Counts = std::map<std::string, size_t>;

constexpr size_t longest_word = 64;

Counts count(std::string text) {
    for (char &letter : text)
        letter =
            std::isalpha(static_cast<unsigned char>(letter)) ? static_cast<char>(std::tolower(letter)) : ' ';
    Counts counts;
    std::istringstream stream(text);
    for (std::string word; stream >> word; counts[word]++)
        if (word.size() > longest_word)
            throw std::length_error("a word has " + std::to_string(word.size()) + " letters");
    return counts;
}

// The second thread takes a TCS of its own: see TCSNum in enclave.xml.
Counts count_in_two_threads(const std::string &text) {
    size_t middle = std::min(text.find_first_of(" \n", text.size() / 2), text.size());
    std::future<Counts> second_half = std::async(std::launch::async, count, text.substr(middle));
    Counts counts = count(text.substr(0, middle));
    for (const auto &[word, times] : second_half.get())
        counts[word] += times;
    return counts;
}

std::string most_frequent(const Counts &counts, size_t wanted) {
    std::vector<std::pair<std::string, size_t>> ranking(counts.begin(), counts.end());
    std::stable_sort(ranking.begin(), ranking.end(), [](auto &a, auto &b) { return a.second > b.second; });
    ranking.resize(std::min(wanted, ranking.size()));
    std::ostringstream table;
    for (const auto &[word, times] : ranking)
        table << std::setw(7) << times << ' ' << word << '\n';
    return table.str();
}

} // namespace

// An exception that leaves an ECALL ends the enclave, so catch everything here.
int count_words(const char *text, size_t wanted) {
    try {
        print(most_frequent(count_in_two_threads(text ? text : ""), wanted).c_str());
        return 0;
    } catch (const std::exception &error) {
        print_error(error.what());
        return 1;
    }
}
